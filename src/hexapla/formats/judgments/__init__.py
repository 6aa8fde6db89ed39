"""Human judgments, error spans and judges' scores, in hexapla's tables and as Appraise and MQM publish them."""
