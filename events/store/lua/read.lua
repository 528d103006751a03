-- Reads the feed after a position, keeping the types asked for.
-- Returns 'trimmed' or 'lost' if the reader cannot go on from there, and otherwise
-- {the new position, whether there may be more, id, game, event, id, game, event, ...}.
local feed, position, limit, scan = KEYS[1], ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local wanted = {}
for i = 4, #ARGV do wanted[ARGV[i]] = true end

if position == '' then position = start_id(feed) end
local standing = standing_of(feed, KEYS[2], position)
if standing ~= 'kept' then return standing end

local entries = redis.call('XRANGE', feed, '(' .. position, '+', 'COUNT', scan)
local reply, found = {position, #entries == scan and 1 or 0}, 0
for _, entry in ipairs(entries) do
  if found == limit then
    reply[2] = 1
    break
  end
  reply[1] = entry[1]
  local fields = entry[2]
  if #ARGV == 3 or wanted[fields[4]] then
    found = found + 1
    reply[#reply + 1] = entry[1]
    reply[#reply + 1] = fields[2]
    reply[#reply + 1] = fields[6]
  end
end
return reply
