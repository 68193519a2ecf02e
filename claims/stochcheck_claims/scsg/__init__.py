"""Liang, Tong, Zhu and Bi: Escaping saddle points with stochastically controlled stochastic gradient methods.

Our copy has lost its algorithm boxes, theorem statements, tables and appendices. Every claim here is rebuilt from its
prose and from the work that it builds on, and is marked as reconstructed.
"""
