"""All of the server's dealings with MLflow, in a process of their own so that no answer waits for them."""

from pathlib import Path

from pedcast.registry.polling import ResolvedVersion, resolve_version


class RegistryWorker:
    def resolve(self, reference: str) -> ResolvedVersion:
        return resolve_version(reference)

    def download(self, version: ResolvedVersion, scratch: Path) -> Path:
        from pedcast.registry.versions import download

        return download(version.reference, scratch)

    def close(self) -> None:
        """It holds nothing open."""
