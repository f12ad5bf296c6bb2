# What the detectors share: whole DOTA-v1.0 scenes, a ResNet-50, the schedule and the runtime.
default_scope = 'mmrotate'

classes = (
    'plane', 'baseball-diamond', 'bridge', 'ground-track-field', 'small-vehicle', 'large-vehicle',
    'ship', 'tennis-court', 'basketball-court', 'storage-tank', 'soccer-ball-field', 'roundabout',
    'harbor', 'swimming-pool', 'helicopter',
)  # fmt: skip

load_tile = dict(type='dota_map_plugin.LoadTile')
load_labels = dict(type='dota_map_plugin.LoadTileLabels', box_type='rbox')
flip = dict(type='mmdet.RandomFlip', prob=0.75, direction=['horizontal', 'vertical', 'diagonal'])
pack = dict(type='mmdet.PackDetInputs')
pack_test = dict(pack, meta_keys=('img_id', 'img_path', 'ori_shape', 'img_shape', 'scale_factor'))

train_dataloader = dict(
    batch_size=2,
    num_workers=2,
    persistent_workers=True,
    sampler=dict(type='DefaultSampler', shuffle=True),
    dataset=dict(
        type='dota_map_plugin.DOTASceneDataset',
        data_root='data/DOTA/train',
        metainfo=dict(classes=classes),
        size=1024,
        stride=824,
        filter_cfg=dict(filter_empty_gt=True),
        pipeline=[load_tile, load_labels, flip, pack],
    ),
)
val_dataloader = dict(
    batch_size=2,
    num_workers=2,
    sampler=dict(type='DefaultSampler', shuffle=False),
    dataset=dict(
        type='dota_map_plugin.DOTASceneDataset',
        data_root='data/DOTA/val',
        metainfo=dict(classes=classes),
        size=1024,
        stride=824,
        test_mode=True,
        pipeline=[load_tile, dict(type='mmdet.Resize', scale=(1024, 1024)), pack_test],
    ),
)
val_cfg = dict(type='dota_map_plugin.SceneValLoop')
val_evaluator = dict(type='dota_map_plugin.DOTAMapMetric')
test_dataloader = val_dataloader
test_cfg = dict(type='dota_map_plugin.SceneTestLoop')
test_evaluator = val_evaluator

model = dict(
    data_preprocessor=dict(
        type='mmdet.DetDataPreprocessor',
        mean=[123.675, 116.28, 103.53],  # ImageNet's, which the backbone was trained with.
        std=[58.395, 57.12, 57.375],
        bgr_to_rgb=True,
        pad_size_divisor=32,
        boxtype2tensor=False,
        batch_augments=[
            dict(type='dota_map_plugin.RandomBatchResize', size_range=(800, 1200), interval=10)
        ],
    ),
    backbone=dict(
        type='mmdet.ResNet',
        depth=50,
        frozen_stages=1,
        norm_eval=True,
        init_cfg=dict(type='Pretrained', checkpoint='torchvision://resnet50'),
    ),
    neck=dict(type='mmdet.FPN', in_channels=[256, 512, 1024, 2048], out_channels=256, num_outs=5),
)

train_cfg = dict(type='EpochBasedTrainLoop', max_epochs=24, val_interval=1)
optim_wrapper = dict(
    type='OptimWrapper',
    optimizer=dict(type='SGD', lr=0.005, momentum=0.9, weight_decay=1e-4),
    clip_grad=dict(max_norm=35),
)
param_scheduler = [
    dict(type='LinearLR', start_factor=1 / 3, by_epoch=False, end=500),
    dict(type='MultiStepLR', milestones=[16, 22], gamma=0.1),
]
auto_scale_lr = dict(enable=False, base_batch_size=2)

default_hooks = dict(
    logger=dict(type='LoggerHook', interval=50),
    checkpoint=dict(
        type='CheckpointHook', interval=1, max_keep_ckpts=3, save_best='dota/mAP', rule='greater'
    ),
    visualization=dict(type='mmdet.DetVisualizationHook'),
)
visualizer = dict(
    type='RotLocalVisualizer', name='visualizer', vis_backends=[dict(type='LocalVisBackend')]
)
log_processor = dict(window_size=50)
env_cfg = dict(
    mp_cfg=dict(mp_start_method='fork', opencv_num_threads=0), dist_cfg=dict(backend='nccl')
)
