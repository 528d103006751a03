-- Whether the index has as many names as there are accounts. An erased one has an empty name.
return redis.call('ZLEXCOUNT', KEYS[2], '[name|', '(name}') >= redis.call('HLEN', KEYS[1])
