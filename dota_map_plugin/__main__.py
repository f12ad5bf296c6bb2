"""`python -m dota_map_plugin` is `dota-map`."""

from .cli.app import main

if __name__ == '__main__':
    main()
