"""The Panel dashboard: views over a `urbanzones.Study`. Each also displays by itself in a notebook."""

from urbanzones_dashboard.app.page import Dashboard
from urbanzones_dashboard.map.map_view import MapView
from urbanzones_dashboard.sidebar.assistant import Assistant
from urbanzones_dashboard.sidebar.cards import ClusterCards
from urbanzones_dashboard.sidebar.controls import Controls
from urbanzones_dashboard.sidebar.inspector import ZoneInspector
from urbanzones_dashboard.state.store import Store

__all__ = ["Assistant", "ClusterCards", "Controls", "Dashboard", "MapView", "Store", "ZoneInspector"]
