local rematch = {}

-- Stores the offer of a rematch if there is none, or only a lapsed one. Returns the stored offer.
function rematch.offer()
  local offer, lapsed, seconds = unpack(ARGV)
  local stored = redis.call('GET', KEYS[1])
  if stored and stored ~= lapsed then return stored end
  redis.call('SET', KEYS[1], offer, 'EX', seconds)
  return offer
end

return rematch
