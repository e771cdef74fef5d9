"""The proxy, through which commands reach the hosts of their grant, though a sandbox has no network.

The guest's `relay` hands each connection to a `Proxy`, on the host, as one of its `streams`. The proxy learns
where it is meant to go, asks the trial's `network` whether it may, and then passes bytes on, or forwards
`http` and adds `keys`. A replay connects to nothing, and gives a command's stored result: see `recordings`.

A trial that has neither a host nor an agent command never imports this package.
"""
