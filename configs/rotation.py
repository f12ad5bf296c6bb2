# Turn half of the tiles by a random angle. The base may also be retinanet.py.
_base_ = 'oriented_rcnn.py'

rotate = dict(
    type='RandomRotate',
    prob=0.5,
    # Round things are labelled with upright squares, so their tiles turn by right angles only.
    rect_obj_labels=[_base_.classes.index('storage-tank'), _base_.classes.index('roundabout')],
    img_border_value=(104, 116, 124),
)
train_dataloader = dict(
    dataset=dict(pipeline=[_base_.load_tile, _base_.load_labels, _base_.flip, rotate, _base_.pack])
)
