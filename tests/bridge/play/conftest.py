from tests.bridge.web.support import chromium

__all__ = ["chromium"]
