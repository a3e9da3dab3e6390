"""Ranked play: boards, runs and the leaderboard."""
