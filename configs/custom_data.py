# Your own scenes and classes, in one folder that holds images/ and labelTxt/.
# First write the two lists of scenes with `dota-map holdout`.
_base_ = 'oriented_rcnn.py'

classes = ('kiln', 'chimney')
data = dict(data_root='data/kilns', metainfo=dict(classes=classes))

train_dataloader = dict(dataset=dict(data, scenes='data/kilns/train.txt'))
val_dataloader = dict(dataset=dict(data, scenes='data/kilns/val.txt'))

# An Ultralytics data set has its own val split, so it needs no holdout. Use these lines instead.
# data.yaml says which name each id in the label files has. `classes` above are the model's: the
# same names, in any order. Without filter_cfg=None, background images are not trained on.
# yolo = dict(data, classes='data/kilns/data.yaml')
# train = dict(yolo, img_dir='images/train', ann_dir='labels/train', filter_cfg=None)
# train_dataloader = dict(dataset=train)
# val_dataloader = dict(dataset=dict(yolo, img_dir='images/val', ann_dir='labels/val'))

test_dataloader = val_dataloader
model = dict(roi_head=dict(bbox_head=dict(num_classes=len(classes))))
