"""`orch bundle`."""

VERBS = {
    "create": "gather a tree and all that it downloads into one signed file",
    "inspect": "list a bundle's signer and contents, or what differs from another",
    "verify": "check a bundle's signature and every byte of it",
    "apply": "check a bundle and apply it, with no network beyond the hosts",
}
