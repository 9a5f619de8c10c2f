"""The published methods.

Wang, Dodds and Miranker, "Principal Component Analysis for Place Recognition" (Yale TR 1113, 1996)
gives `classic`, `fourier` and `edges`. A report on positioning by PCA gives `eigenspace`.
"""
