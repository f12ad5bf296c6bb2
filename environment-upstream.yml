# OpenMMLab's last releases: `make test-upstream` builds them in .env-upstream/.
name: dota-map-upstream
channels:
  - conda-forge
dependencies:
  - python 3.8.*
  - mmcv ==2.1.0 cpu*
  - pytorch 2.1.*
  - torchvision
  - numba 0.58.*
  - pip
  - pip:
      - mmdet ==3.1.0
      - mmrotate ==1.0.0rc1
      - opencv-python-headless <4.11
