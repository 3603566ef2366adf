"""The public weights that a model adapts: downloaded once, then read from the hub's cache."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

from core.errors import LeafwiseError

log = logging.getLogger(__name__)

FILE = "model.safetensors"


@dataclass(frozen=True)
class PublicWeights:
    repo: str
    revision: str
    sha256: str
    megabytes: int

    def fetch(self) -> Path:
        """The checked file. Asks the hub nothing once it is in the cache."""
        from huggingface_hub import try_to_load_from_cache  # slow to import

        cached = try_to_load_from_cache(self.repo, FILE, revision=self.revision)
        path = Path(cached) if isinstance(cached, str) else self._download()
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256:
                raise LeafwiseError(
                    f"The weights of {self.repo} do not match their checksum. "
                    f"Delete {path.resolve()} and run the command again to download them anew."
                )
        return path

    def _download(self) -> Path:
        from huggingface_hub import constants, hf_hub_download

        log.info("Downloading %s (%d MB). This happens once.", self.repo, self.megabytes)
        try:
            return Path(str(hf_hub_download(self.repo, FILE, revision=self.revision, token=False)))
        except Exception as error:  # the hub client, its HTTP library or the disk
            folder = "models--" + self.repo.replace("/", "--")
            raise LeafwiseError(
                f"Could not download {self.repo} ({self.megabytes} MB) from {constants.ENDPOINT}: "
                f"{error.__cause__ or error}\n"
                "Check the connection and the free disk space, then run the command again. "
                "Behind a proxy, set HTTPS_PROXY; for a mirror, set HF_ENDPOINT. With no route to "
                f"the hub, run Leafwise once on a machine that has one, and copy {folder} from "
                f"its hub cache into {constants.HF_HUB_CACHE}."
            ) from error
