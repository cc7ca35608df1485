"""Run the exercises in the browser, and fold their solutions."""
