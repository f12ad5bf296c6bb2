# Piece half of the tiles together from four, at their own scale. The base may also be retinanet.py.
_base_ = 'oriented_rcnn.py'

size = (1024, 1024)
mosaic = [
    dict(type='mmdet.CachedMosaic', img_scale=size, prob=0.5, bbox_clip_border=False),
    dict(type='mmdet.RandomCrop', crop_size=size, bbox_clip_border=False),
]
train_dataloader = dict(
    dataset=dict(pipeline=[_base_.load_tile, _base_.load_labels, *mosaic, _base_.flip, _base_.pack])
)
