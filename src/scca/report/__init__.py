"""The files that users read: tables, figures and the page."""
