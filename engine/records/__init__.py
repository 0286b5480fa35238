"""Patients, tests, results and models in the database."""
