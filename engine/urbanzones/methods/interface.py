from typing import Any

MethodInputs = Any
