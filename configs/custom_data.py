# Your own scenes and classes, in one folder that holds images/ and labelTxt/.
# First write the two lists of scenes with `dota-map holdout`.
_base_ = 'oriented_rcnn.py'

classes = ('kiln', 'chimney')
data = dict(data_root='data/kilns', metainfo=dict(classes=classes))

train_dataloader = dict(dataset=dict(data, scenes='data/kilns/train.txt'))
val_dataloader = dict(dataset=dict(data, scenes='data/kilns/val.txt'))
test_dataloader = val_dataloader
model = dict(roi_head=dict(bbox_head=dict(num_classes=len(classes))))
