"""The fork server, and what confines each job: guard, limits and diverted writes."""
