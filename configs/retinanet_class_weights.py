# Make the named classes count for more in the loss. The weights are examples.
_base_ = 'retinanet.py'

loss_cls = dict(
    type='dota_map_plugin.ClassWeightedLoss',
    loss='mmdet.FocalLoss',
    classes=_base_.classes,
    weights={'helicopter': 3, 'ground-track-field': 2, 'soccer-ball-field': 2},
)
model = dict(bbox_head=dict(loss_cls=loss_cls))
