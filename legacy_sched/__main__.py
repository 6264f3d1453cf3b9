"""`python -m legacy_sched`."""

import sys

from legacy_sched.cli.main import main

sys.exit(main())
