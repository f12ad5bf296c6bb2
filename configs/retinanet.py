# One stage: rotated RetinaNet with an FPN, from whole scenes.
_base_ = '_base_/scenes.py'

model = dict(
    type='mmdet.RetinaNet',
    neck=dict(start_level=1, add_extra_convs='on_input'),
    bbox_head=dict(
        type='mmdet.RetinaHead',
        num_classes=len(_base_.classes),
        in_channels=256,
        feat_channels=256,
        anchor_generator=dict(
            type='FakeRotatedAnchorGenerator',
            angle_version='le90',
            strides=[8, 16, 32, 64, 128],
            octave_base_scale=4,
            scales_per_octave=3,
            ratios=[0.5, 1.0, 2.0],
        ),
        bbox_coder=dict(
            type='DeltaXYWHTRBBoxCoder', angle_version='le90', edge_swap=True, proj_xy=True
        ),
        loss_cls=dict(type='mmdet.FocalLoss', use_sigmoid=True, gamma=2.0, alpha=0.25),
        loss_bbox=dict(type='mmdet.L1Loss'),
    ),
    train_cfg=dict(
        assigner=dict(
            type='dota_map_plugin.IgnoringAssigner',
            assigner='mmdet.MaxIoUAssigner',
            iou_calculator=dict(type='RBboxOverlaps2D'),
            pos_iou_thr=0.5,
            neg_iou_thr=0.4,
            min_pos_iou=1e-6,  # At 0, a box that meets no anchor would claim them all.
        ),
        sampler=dict(type='mmdet.PseudoSampler'),
        allowed_border=-1,
        pos_weight=-1,
    ),
    test_cfg=dict(
        nms_pre=2000,
        score_thr=0.05,
        min_bbox_size=0,
        nms=dict(type='nms_rotated', iou_threshold=0.1),
        max_per_img=2000,
    ),
)
