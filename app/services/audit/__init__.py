"""Checking what was played: audits, rulings and disputes."""
