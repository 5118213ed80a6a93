"""`panel serve dashboard/app.py [--args SOURCE ...]` takes the arguments of `urbanzones serve`."""

import sys

from urbanzones_dashboard.app.server import page_for

page_for(tuple(sys.argv[1:])).servable(title="urbanzones")
