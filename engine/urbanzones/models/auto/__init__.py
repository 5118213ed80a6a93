"""The default method, which needs no `Study`. Start reading at `model.weigh_pois`."""
