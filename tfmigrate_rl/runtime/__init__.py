"""The module that is added to users' projects.

`bundle` and `twins` run in the tool. The files in `parts/` are the added module's source:
they import TensorFlow, so the tool reads them and never imports them.
"""
