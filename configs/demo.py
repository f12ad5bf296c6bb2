# A tiny rotated RTMDet that learns the drawn scenes of `make demo` on two CPU cores.
_base_ = '_base_/scenes.py'

classes = ('plane', 'small-vehicle', 'large-vehicle', 'ship', 'storage-tank')
tiles = dict(metainfo=dict(classes=classes), size=128, stride=72)
steps = 1500  # Long, thin objects get their angles only after about 800.

train_dataloader = dict(
    batch_size=8,
    num_workers=0,
    persistent_workers=False,
    sampler=dict(type='InfiniteSampler'),
    dataset=dict(tiles, data_root='work_dirs/demo/data/train', cache_dir='work_dirs/demo/cache'),
)
val_dataloader = dict(
    batch_size=16,
    num_workers=0,
    dataset=dict(
        tiles,
        data_root='work_dirs/demo/data/val',
        pipeline=[_base_.load_tile, dict(type='mmdet.Resize', scale=(128, 128)), _base_.pack_test],
    ),
)
test_dataloader = val_dataloader
test_cfg = dict(report=True)

layers = dict(norm_cfg=dict(type='BN'), act_cfg=dict(type='ReLU'))
model = dict(
    type='mmdet.RTMDet',
    use_syncbn=False,
    data_preprocessor=dict(
        batch_augments=[dict(type='dota_map_plugin.RandomBatchResize', size_range=(112, 128))]
    ),
    backbone=dict(
        layers,
        _delete_=True,
        type='mmdet.CSPNeXt',
        deepen_factor=0.167,
        widen_factor=0.125,
        out_indices=(2, 3),
    ),
    neck=dict(layers, in_channels=[32, 64], out_channels=32, num_outs=2),
    bbox_head=dict(
        layers,
        type='RotatedRTMDetSepBNHead',
        num_classes=len(classes),
        in_channels=32,
        feat_channels=32,
        stacked_convs=2,
        with_objectness=False,
        exp_on_reg=True,
        anchor_generator=dict(type='mmdet.MlvlPointGenerator', offset=0, strides=[8, 16]),
        bbox_coder=dict(type='DistanceAnglePointCoder', angle_version='le90'),
        loss_cls=dict(type='mmdet.QualityFocalLoss', use_sigmoid=True),
        # RotatedIoULoss, the usual choice, has no CPU kernel.
        loss_bbox=dict(type='GDLoss', loss_type='kld', fun='log1p', sqrt=False, loss_weight=2.0),
        scale_angle=False,
    ),
    train_cfg=dict(
        assigner=dict(
            type='dota_map_plugin.IgnoringAssigner',
            assigner='mmdet.DynamicSoftLabelAssigner',
            iou_calculator=dict(type='RBboxOverlaps2D'),
        ),
        allowed_border=-1,
        pos_weight=-1,
    ),
    test_cfg=dict(
        nms_pre=200,
        score_thr=0.05,
        min_bbox_size=0,
        nms=dict(type='nms_rotated', iou_threshold=0.1),
        max_per_img=50,
    ),
)

train_cfg = dict(_delete_=True, type='IterBasedTrainLoop', max_iters=steps, val_interval=steps // 2)
optim_wrapper = dict(optimizer=dict(_delete_=True, type='AdamW', lr=4e-3, weight_decay=0.01))
param_scheduler = [
    dict(type='LinearLR', start_factor=0.1, by_epoch=False, end=20),
    dict(type='CosineAnnealingLR', eta_min=1e-4, by_epoch=False, begin=steps // 2, end=steps),
]
auto_scale_lr = dict(base_batch_size=8)
default_hooks = dict(
    logger=dict(interval=100, log_metric_by_epoch=False),
    checkpoint=dict(by_epoch=False, interval=steps),
)
log_processor = dict(by_epoch=False)
randomness = dict(seed=0)
