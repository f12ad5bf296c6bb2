# Two stages: Oriented R-CNN (Xie et al., ICCV 2021), from whole scenes.
_base_ = '_base_/scenes.py'

assigner = dict(type='dota_map_plugin.IgnoringAssigner', assigner='mmdet.MaxIoUAssigner')
proposals = dict(
    nms_pre=2000, min_bbox_size=0, nms=dict(type='nms', iou_threshold=0.8), max_per_img=2000
)

model = dict(
    type='mmdet.FasterRCNN',
    rpn_head=dict(
        type='OrientedRPNHead',
        in_channels=256,
        feat_channels=256,
        anchor_generator=dict(
            type='mmdet.AnchorGenerator',
            strides=[4, 8, 16, 32, 64],
            scales=[8],
            ratios=[0.5, 1.0, 2.0],
            use_box_type=True,
        ),
        bbox_coder=dict(
            type='MidpointOffsetCoder',
            angle_version='le90',
            target_stds=[1.0, 1.0, 1.0, 1.0, 0.5, 0.5],
        ),
        loss_cls=dict(type='mmdet.CrossEntropyLoss', use_sigmoid=True),
        loss_bbox=dict(type='mmdet.SmoothL1Loss', beta=1 / 9),
    ),
    roi_head=dict(
        type='mmdet.StandardRoIHead',
        bbox_roi_extractor=dict(
            type='RotatedSingleRoIExtractor',
            featmap_strides=[4, 8, 16, 32],
            out_channels=256,
            roi_layer=dict(type='RoIAlignRotated', output_size=7, sampling_ratio=2, clockwise=True),
        ),
        bbox_head=dict(
            type='mmdet.Shared2FCBBoxHead',
            num_classes=len(_base_.classes),
            in_channels=256,
            fc_out_channels=1024,
            predict_box_type='rbox',
            reg_class_agnostic=True,
            cls_predictor_cfg=dict(type='mmdet.Linear'),
            reg_predictor_cfg=dict(type='mmdet.Linear'),
            bbox_coder=dict(
                type='DeltaXYWHTRBBoxCoder',
                angle_version='le90',
                edge_swap=True,
                proj_xy=True,
                target_stds=[0.1, 0.1, 0.2, 0.2, 0.1],
            ),
            loss_cls=dict(type='mmdet.CrossEntropyLoss'),
            loss_bbox=dict(type='mmdet.SmoothL1Loss'),
        ),
    ),
    train_cfg=dict(
        rpn=dict(
            assigner=dict(
                assigner,
                iou_calculator=dict(type='RBbox2HBboxOverlaps2D'),
                pos_iou_thr=0.7,
                neg_iou_thr=0.3,
                min_pos_iou=0.3,
            ),
            sampler=dict(
                type='mmdet.RandomSampler', num=256, pos_fraction=0.5, add_gt_as_proposals=False
            ),
            allowed_border=0,
            pos_weight=-1,
        ),
        rpn_proposal=proposals,
        rcnn=dict(
            assigner=dict(
                assigner,
                iou_calculator=dict(type='RBboxOverlaps2D'),
                pos_iou_thr=0.5,
                neg_iou_thr=0.5,
                match_low_quality=False,
            ),
            sampler=dict(
                type='mmdet.RandomSampler', num=512, pos_fraction=0.25, add_gt_as_proposals=True
            ),
            pos_weight=-1,
        ),
    ),
    test_cfg=dict(
        rpn=proposals,
        rcnn=dict(
            score_thr=0.05, nms=dict(type='nms_rotated', iou_threshold=0.1), max_per_img=2000
        ),
    ),
)
