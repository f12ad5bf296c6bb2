# RetinaNet on the objects' upright hulls, for DOTA's Task 2. It needs MMDetection alone.
_base_ = 'retinanet.py'

default_scope = 'mmdet'
visualizer = dict(type='DetLocalVisualizer')

load_hulls = dict(type='dota_map_plugin.LoadTileLabels', box_type='hbox')
train_dataloader = dict(
    dataset=dict(pipeline=[_base_.load_tile, load_hulls, _base_.flip, _base_.pack])
)

anchors = dict(_base_.model.bbox_head.anchor_generator, _delete_=True, type='AnchorGenerator')
del anchors['angle_version']
model = dict(
    data_preprocessor=dict(boxtype2tensor=True),
    bbox_head=dict(
        anchor_generator=anchors, bbox_coder=dict(_delete_=True, type='DeltaXYWHBBoxCoder')
    ),
    train_cfg=dict(assigner=dict(iou_calculator=dict(type='BboxOverlaps2D'))),
    test_cfg=dict(nms=dict(type='nms', iou_threshold=0.6)),
)
