"""The dodge task on the mock, played on a web page."""
