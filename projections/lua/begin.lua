-- Empties a shadow read model, and gives it a checkpoint at which nothing has been read.
redis.call('UNLINK', unpack(KEYS))
redis.call('HSET', KEYS[1], 'stamp', ARGV[1], 'generation', ARGV[1], 'version', ARGV[2])
