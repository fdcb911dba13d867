<?php

require_once __DIR__ . '/../src/Calc.php';

class CalcTest extends PHPUnit\Framework\TestCase
{
    public function testPasses(): void
    {
        $this->assertSame(2, Calc::divide(4, 2));
    }

    public function testDiffers(): void
    {
        $this->assertSame(3, Calc::divide(4, 2));
    }

    public function testCrashes(): void
    {
        Calc::divide(1, 0);
    }

    public function testSkipped(): void
    {
        $this->markTestSkipped();
    }
}
