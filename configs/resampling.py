# Repeat the tiles of classes that are in under a tenth of them. The base may also be retinanet.py.
_base_ = 'oriented_rcnn.py'

train_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type='ClassBalancedDataset',
        oversample_thr=0.1,
        dataset=_base_.train_dataloader.dataset,
    )
)
