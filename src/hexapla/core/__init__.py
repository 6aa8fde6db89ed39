"""What every layer needs: segments and choices, language tags, errors, limits, threads, files and kernels."""
