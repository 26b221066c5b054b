repo:
  namespace: pmtap
  api: v2.0
