<?xml version="1.0" encoding="UTF-8"?>
<params name="hotlap-fast" type="trackdef">
  <section name="Header">
    <attstr name="name" val="Hotlap Fast"/>
    <attstr name="description" val="Long straights, sweeping bends and one slow corner"/>
    <attstr name="category" val="road"/>
    <attnum name="version" val="4"/>
  </section>
  <section name="Surfaces">
    <section name="tarmac">
      <attnum name="friction" val="1.18"/>
      <attnum name="rolling resistance" val="0.002"/>
    </section>
    <section name="kerb">
      <attnum name="friction" val="1.1"/>
      <attnum name="rolling resistance" val="0.004"/>
    </section>
    <section name="turf">
      <attnum name="friction" val="0.5"/>
      <attnum name="rolling resistance" val="0.03"/>
      <attnum name="roughness" unit="m" val="0.02"/>
      <attnum name="roughness wavelength" unit="m" val="5"/>
    </section>
    <section name="rail">
      <attnum name="friction" val="0.1"/>
      <attnum name="rolling resistance" val="0"/>
      <attnum name="rebound" val="0.5"/>
      <attnum name="dammage" val="10"/>
    </section>
  </section>
  <section name="Main Track">
    <attnum name="width" unit="m" val="15"/>
    <attnum name="profil steps length" unit="m" val="5"/>
    <attstr name="surface" val="tarmac"/>
    <section name="Left Border">
      <attnum name="width" unit="m" val="0.8"/>
      <attnum name="height" unit="m" val="0.03"/>
      <attstr name="style" val="curb"/>
      <attstr name="surface" val="kerb"/>
    </section>
    <section name="Left Side">
      <attnum name="width" unit="m" val="8"/>
      <attstr name="surface" val="turf"/>
      <attstr name="banking type" val="level"/>
    </section>
    <section name="Left Barrier">
      <attnum name="height" unit="m" val="1"/>
      <attstr name="style" val="fence"/>
      <attstr name="surface" val="rail"/>
    </section>
    <section name="Right Border">
      <attnum name="width" unit="m" val="0.8"/>
      <attnum name="height" unit="m" val="0.03"/>
      <attstr name="style" val="curb"/>
      <attstr name="surface" val="kerb"/>
    </section>
    <section name="Right Side">
      <attnum name="width" unit="m" val="8"/>
      <attstr name="surface" val="turf"/>
      <attstr name="banking type" val="level"/>
    </section>
    <section name="Right Barrier">
      <attnum name="height" unit="m" val="1"/>
      <attstr name="style" val="fence"/>
      <attstr name="surface" val="rail"/>
    </section>
    <section name="Track Segments">
      <section name="home straight">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="271.77"/>
      </section>
      <section name="first bend">
        <attstr name="type" val="lft"/>
        <attnum name="radius" unit="m" val="110"/>
        <attnum name="arc" unit="deg" val="80"/>
      </section>
      <section name="link">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="110"/>
        <attnum name="z end" unit="m" val="2"/>
        <attnum name="banking end" unit="deg" val="0"/>
      </section>
      <section name="long left">
        <attstr name="type" val="lft"/>
        <attnum name="radius" unit="m" val="75"/>
        <attnum name="arc" unit="deg" val="125"/>
      </section>
      <section name="chute">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="60"/>
      </section>
      <section name="kink">
        <attstr name="type" val="rgt"/>
        <attnum name="radius" unit="m" val="100"/>
        <attnum name="arc" unit="deg" val="70"/>
      </section>
      <section name="short straight">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="50"/>
      </section>
      <section name="sweeper">
        <attstr name="type" val="lft"/>
        <attnum name="radius" unit="m" val="150"/>
        <attnum name="arc" unit="deg" val="65"/>
      </section>
      <section name="back straight">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="250"/>
        <attnum name="z end" unit="m" val="0"/>
        <attnum name="banking end" unit="deg" val="0"/>
      </section>
      <section name="slow corner">
        <attstr name="type" val="lft"/>
        <attnum name="radius" unit="m" val="50"/>
        <attnum name="arc" unit="deg" val="100"/>
      </section>
      <section name="run down">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="147.27"/>
      </section>
      <section name="last bend">
        <attstr name="type" val="lft"/>
        <attnum name="radius" unit="m" val="120"/>
        <attnum name="arc" unit="deg" val="60"/>
      </section>
      <section name="grid">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="150"/>
      </section>
    </section>
  </section>
</params>
