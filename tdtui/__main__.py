import sys

from tdtui.cli.main import main

sys.exit(main())
