"""From a Papyrus file to a `Job`: first its structure, then its values."""
