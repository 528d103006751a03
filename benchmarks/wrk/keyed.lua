-- The flips of flip.lua as the page sends them: each with an Idempotency-Key of its own.
require 'flip'

local plain, count = request, 0

function request()
  count = count + 1
  return (plain():gsub('\r\n', '\r\nIdempotency-Key: flip-' .. count .. '\r\n', 1))
end
