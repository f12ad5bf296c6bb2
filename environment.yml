# The current stack: `make env` builds it in .env/, with no conda on the machine.
name: dota-map
channels:
  - conda-forge
dependencies:
  - python 3.11.*
  - mmcv ==2.2.0 cpu*
  - pytorch 2.10.*
  - torchvision
  - numba
  - numpy <2.3  # The cap of the OpenCV that onedl-mmdetection brings.
  - setuptools <81  # `_base_ = 'mmrotate::...'` needs pkg_resources.
  - pip
  - pip:
      - onedl-mmdetection ==3.5.1
      - onedl-mmrotate ==1.2.1
