"""Throwaway certificates for servers on loopback."""

import subprocess
from pathlib import Path


def self_signed(pem: Path, name: str) -> Path:
    """Writes key and certificate to one file. `name` is like IP:127.0.0.1 or DNS:localhost."""
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-nodes", "-subj", "/CN=test", "-addext", f"subjectAltName={name}"]
    subprocess.run([*command, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    return pem
