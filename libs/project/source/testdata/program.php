<?php

declare(strict_types=1);

namespace Sample;

function multiply(int $a, int $b = 1): int { return $a * $b; }

#[\AllowDynamicProperties]
final class Sign
{
    private const LIMIT = 1000; # It's large.

    public static function of(int $n): array
    {
        if ($n > self::LIMIT) throw new \RangeException("too large");
        if ($n < 0) {
            return ['negative']; // unrun
        } elseif ($n > 0) {
            return ['positive'];
        }
        return []; // unrun
    }
}

$names = ['a' => 'b'];
$print = function (string $text) use ($names): void {
    echo <<<END
        $text } {$names["a"]}
        END;
};
foreach (Sign::of(1) as $sign) $print("{$names["a"]} $sign " . multiply(3, 4));
switch (count($names)) {
    case 1:
        echo 'line ', __LINE__;
        break;
    default:
        echo 'many'; // unrun
}
