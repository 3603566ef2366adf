"""Photo in, verdict out. Knows nothing of Telegram or SQL."""

import os

# The hub client reads this once, when it is first imported, which timm does too.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
