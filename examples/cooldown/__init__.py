"""The cooldown experiment of Mertikopoulos et al. (arXiv:2006.11144, Section 5 and Appendix E), on a real network."""
