"""Every file that scca reads or stores."""
