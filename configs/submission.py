# Write Task1.zip and Task2.zip for the unlabelled test set. The base may also be tta.py.
_base_ = 'oriented_rcnn.py'

test_dataloader = dict(dataset=dict(data_root='data/DOTA/test'))
test_cfg = dict(format_only=True, outfile_prefix='work_dirs/submission')
