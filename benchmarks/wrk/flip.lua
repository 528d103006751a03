-- Each connection plays games of its own: whoever is waited for flips next.
-- A line of the file is a connection's number, a path, and the two seats' tokens.
require 'common'

local games, game, seat = {}, 1, 1

function init(args)
  for line in io.lines(args[1]) do
    local owner, path, first, second = line:match('(%d+) (%S+) (%S+) (%S+)')
    if tonumber(owner) == id then
      games[#games + 1] = {post(path, '{"type":"flip"}', first), post(path, '{"type":"flip"}', second)}
    end
  end
end

function request()
  return games[game][seat]
end

function response(status, headers, body)
  local _, at = body:find('"waiting":[', 1, true)
  local waiting = at and body:sub(at + 1, at + 1)
  if waiting == ']' then game = game + 1 end
  seat = waiting == '1' and 2 or 1
end
