# Test at three scales and with both flips, and fuse the views. The base may also be retinanet.py.
_base_ = 'oriented_rcnn.py'

test_cfg = dict(scales=[0.5, 1.0, 1.5], flips=['horizontal', 'vertical'], merge=dict(method='fuse'))
