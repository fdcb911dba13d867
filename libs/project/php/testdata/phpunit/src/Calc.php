<?php

class Calc
{
    public static function divide(int $a, int $b): int
    {
        return intdiv($a, $b);
    }
}
